feature: true
