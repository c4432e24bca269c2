#!/bin/sh
# Runs a command that can see neither NVIDIA's devices nor the driver's libraries. They are covered
# in a mount namespace of the command's own, so the rest of the machine keeps them.
exec unshare --map-root-user --mount --propagation private sh -ec '
  for file in /dev/nvidia* $(find /usr/lib /usr/lib64 /usr/local -name "*-packages" -prune -o \
                                  -name "libcuda.so*" -print -o -name "libnvidia-*" -print); do
    if [ -f "$file" ] || [ -c "$file" ]; then mount --bind /dev/null "$file"; fi
  done
  exec "$@"' sh "$@"
