#!/bin/sh
# The init Job of Volcano's chart runs this file from the image's working directory.
exec vc-admission certs "$@"
