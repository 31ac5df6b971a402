nginx_os_packages: [nginx]
nginx_os_user: www-data
