# docker compose run --rm opkiln token create ci --rights write
# docker compose up --detach
name: opkiln

services:
  opkiln:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: opkiln
    # Before you publish these beyond loopback, mount a certificate and set OPKILN_SERVER_TLS_CERT and _KEY.
    ports:
      - 127.0.0.1:7410:7410
      - 127.0.0.1:7412:7412
    volumes:
      - data:/var/lib/opkiln
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
