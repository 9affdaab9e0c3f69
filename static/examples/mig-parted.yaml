version: v1
mig-configs:
  inference:  # gresmap: nodes gpu[01-02]
    - devices: [0, 1]
      mig-enabled: true
      mig-devices:
        "1g.10gb": 2
        "2g.20gb": 1
        "3g.40gb": 1
    - devices: [2, 3]
      mig-enabled: true
      mig-devices:
        "1g.10gb": 7
