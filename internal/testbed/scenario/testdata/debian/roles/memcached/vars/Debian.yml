memcached_user: memcache
memcached_config: /etc/memcached.conf
