- topology: racks
  flat: true
