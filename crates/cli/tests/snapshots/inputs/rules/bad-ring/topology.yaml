- topology: racks
  ring:
    rings:
      - ring: r1
        nodes: n[1-2]
      - ring: r1
        nodes: n[3-4]
