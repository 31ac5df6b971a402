site_enabled: true
