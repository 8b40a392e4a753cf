"""Runs a command as nobody, below an init, with loopback as its only network. `unshare` starts this."""

import fcntl
import os
import shutil
import signal
import socket
import struct
import sys

NOBODY = 65534
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def main() -> int:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    program = shutil.which(sys.argv[1]) or sys.argv[1]
    child = os.fork()
    if child == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, sys.argv[1:])
    while True:
        pid, status = os.wait()
        if pid == child:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())
