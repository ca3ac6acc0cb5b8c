#!/bin/bash
# Denies other users everything in this directory except the toolchains. Without Landlock and
# bubblewrap, only file permissions keep a submission, which runs as another user, from the tests.
set -eu
cd "$(dirname "$0")"
readable_directories=(@READABLE@)

chmod +x uscheck bin/*
chmod -R o-rwx .
for directory in "${readable_directories[@]}"; do
    [ -d "$directory" ] || continue
    chmod -R o+rX "$directory"
    while [ "$directory" != . ]; do
        directory=$(dirname "$directory")
        chmod o+x "$directory"
    done
done
