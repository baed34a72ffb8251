#!/bin/sh
case $1 in
--list) echo '{"listed": ["b", "a"], "full": {"hosts": ["c"], "vars": {"n": 1e2}, "children": ["listed"]}}' ;;
--host) echo "{\"asked\": \"$2\"}" ;;
esac
