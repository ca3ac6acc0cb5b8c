#!/bin/bash
# Installs LLVM and the tools that build a C++ submission, then runs the instructor's setup script.
set -euo pipefail
cd "$(dirname "$0")"

has_command() { command -v "$1" >/dev/null; }
has_llvm() {
    local version
    for version in {14..40}; do
        if has_command "lli-$version"; then return; fi
    done
    return 1
}

packages=()
has_command make || packages+=(make)
has_command c++ || packages+=(g++)
# libfl-dev has FlexLexer.h and -lfl.
has_command flex || packages+=(flex libfl-dev)
has_command bison || packages+=(bison)
if [ "${#packages[@]}" != 0 ] || ! has_llvm; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    has_llvm || packages+=("$(apt-cache pkgnames llvm- | grep -E '^llvm-[0-9]+$' | sort -V | tail -n 1)")
    apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=120 "${packages[@]}"
fi

# Restores the symlinks, directories, modes and times that an archive or git can lose.
chmod +x uscheck bin/*
@RESTORE@

@SETUP@

# Grading runs as the user who called sudo.
[ -z "${SUDO_UID-}" ] || chown -hR "$SUDO_UID" .
bash permissions.sh
./uscheck --version
# An image can be built on another kind of host than it runs on, so this only reports.
./uscheck doctor || true
