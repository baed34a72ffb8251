#!/bin/sh
. "$1"
printf '{"changed": false, "user": "%s", "said": "%s"}\n' "$(id -un)" "$say"
