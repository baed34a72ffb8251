#!/bin/sh
sleep 301
