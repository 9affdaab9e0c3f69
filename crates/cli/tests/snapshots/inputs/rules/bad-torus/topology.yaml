- topology: racks
  torus3d:
    toruses:
      - name: pod1
        dims: {x: 2, y: 2, z: 2}
        nodes: n[1-4]
