- topology: racks
  tree:
    switches:
      - switch: s1
        nodes: [n1, n2]
