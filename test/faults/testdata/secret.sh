#!/bin/sh
# swordfish-42
touch /srv/gate/reached
while [ -e /srv/gate/reached ]; do sleep 0.02; done
