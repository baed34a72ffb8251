#!/bin/sh
until rm /run/released; do sleep 0.3; done
sleep 2
