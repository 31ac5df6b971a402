nginx_sites: []
nginx_keep_default_site: false
nginx_worker_connections: 256
nginx_service_state: started
