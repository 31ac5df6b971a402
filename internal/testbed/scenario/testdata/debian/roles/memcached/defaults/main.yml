memcached_port: 11211
memcached_megabytes: 64
memcached_log: /var/log/memcached/server.log
