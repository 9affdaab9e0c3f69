- topology: racks
  tree:
    switches:
      - switch: s1
        node: n[1-4]
