#!/bin/sh
# plangate runs this after each apply in stg, and prod waits until it passes.
for queue in "$TF_VAR_datacenter"/broker/stg-*; do
  if [ -e "$queue" ] && ! grep -q ready "$queue"; then
    echo "${queue##*/} is $(cat "$queue")"
    exit 1
  fi
done
