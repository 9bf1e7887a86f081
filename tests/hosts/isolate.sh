#!/usr/bin/env bash
# usage: isolate.sh HOSTS_FOLDER COMMAND...
#
# Runs a command from the top of this repository where a real agent host can reach nothing: in Linux namespaces
# with only a loopback interface, their own processes, an empty /tmp, an empty home folder and no inherited
# environment. HOSTS_FOLDER is where npm installed the hosts.
set -euo pipefail

if [ "${1:-}" != --inside ]; then
  hosts=$(realpath "$1")
  shift
  exec unshare --map-root-user --net --pid --mount --fork --kill-child --mount-proc \
    env -i PATH="$(dirname "$(command -v node)"):/usr/bin:/bin:/usr/sbin:/sbin" LANG=C.UTF-8 \
    bash "$(realpath "$0")" --inside "$hosts" "$@"
fi

hosts=$2
shift 2
repository=$(realpath "$(dirname "$0")/../..")
ip link set lo up

# Codex's sandbox leaves mount points in /tmp. Either of our folders may be there, so they are mounted again.
exec 3<"$repository" 4<"$hosts"
mount -t tmpfs none /tmp
mkdir -p "$repository" "$hosts" /tmp/home
mount --no-canonicalize --bind /proc/self/fd/3 "$repository"
mount --no-canonicalize --bind /proc/self/fd/4 "$hosts"
exec 3<&- 4<&-

cd "$repository"
HOME=/tmp/home HANDOVER_OFFLINE=1 HANDOVER_TEST_HOSTS="$hosts/node_modules/.bin" "$@"
