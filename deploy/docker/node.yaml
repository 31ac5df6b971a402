# What every plangate container has. The compose files extend it.
services:
  node:
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
      args:
        ENGINE: ${ENGINE:-tofu}
    restart: unless-stopped
    # Longer than `drain` (30m by default) plus the five minutes that an interrupted tool gets.
    stop_grace_period: 40m
    read_only: true
    tmpfs: ["/tmp:exec,mode=1777"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      # The folder, as a mounted file would not follow an editor's save.
      - {type: bind, source: ./config, target: /etc/plangate, read_only: true, bind: {create_host_path: false}}

  serving-node:
    extends: node
    env_file: secrets.env
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8080/readyz"]
      start_period: 30s
