"""Against a real sshd on loopback, with keys that are made here."""

import getpass
import os
import pty
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.store.helpers import key_of, on_remote, troubles
from tests.support.devices import wait_until
from tests.support.tools import require, require_tool

FACT = "Deploys are frozen on Thursdays."


class Host:
    def __init__(self, folder, remote):
        self.folder = folder
        folder.mkdir()
        for name, passphrase in (("host", ""), ("good", ""), ("other", ""), ("locked", "open up")):
            command = [require_tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", passphrase]
            subprocess.run([*command, "-a", "1", "-f", folder / name], check=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{remote}"
        (folder / "authorized").write_text(self._public("good") + self._public("locked"))
        for name in ("host", "other"):
            (folder / f"known-{name}").write_text(f"[127.0.0.1]:{self.port} {self._public(name)}")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/authorized\nStrictModes no\nUsePAM no\nPermitUserRC no\n"
            f"SetEnv HOME={folder} GIT_CONFIG_NOSYSTEM=1\nAuthenticationMethods publickey\n"
        )

    def _public(self, name):
        return (self.folder / f"{name}.pub").read_text()

    def client(self, identity="good", known="host"):
        """The environment of a client that knows nothing of this machine's own SSH settings."""
        options = ["IdentitiesOnly=yes", "IdentityAgent=none", "GlobalKnownHostsFile=/dev/null"]
        options += [f"UserKnownHostsFile={self.folder}/known-{known}"]
        command = [require_tool("ssh"), "-F", "/dev/null", "-i", f"{self.folder}/{identity}"]
        return {"GIT_SSH_COMMAND": shlex.join([*command, *(f"-o{o}" for o in options)])}

    def is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


@pytest.fixture
def host(world):
    host = Host(world.root / "ssh", world.remote)
    command = [require_tool("sshd"), "-D", "-e", "-f", host.folder / "sshd_config"]
    if os.geteuid() == 0 and not os.path.isdir("/run/sshd"):
        # As root it insists on that folder, so it gets a /run of its own.
        script = 'mount -t tmpfs -o mode=755 tmpfs /run && mkdir -m 755 /run/sshd && exec "$@"'
        require(shutil.which("unshare"), "sshd needs /run/sshd")
        command = ["unshare", "-m", "sh", "-c", script, "sh", *command]
    log = host.folder / "log"
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as server:
        try:
            wait_until(lambda: server.poll() is not None or host.is_listening())
            require(server.poll() is None, f"sshd did not start: {log.read_text()}")
            yield host
        finally:
            server.terminate()


def test_two_devices_sync_purge_and_rotate_over_ssh(world, host):
    laptop, desktop = world.device("laptop"), world.device("desktop")
    for device in world.devices:
        device.env |= host.client()
    laptop.init("--no-hooks", "--remote", host.url)
    laptop.run("remember", "--global", FACT)
    laptop.run("key", "rotate")
    desktop.run("join", host.url, "-y", "--no-hooks", env={"JOURNAL_KEY": key_of(laptop).text})
    assert desktop.texts("memories") == [FACT]
    desktop.run("forget", "--purge", desktop.json("memories")[0]["id"])
    laptop.run("sync")
    assert laptop.texts("memories") == []
    assert b"Thursdays" not in on_remote(world, key_of(laptop))


def sync_on_a_terminal(device, env):
    """Gives the exit status, the error, and all that appeared on the controlling terminal."""
    ours, theirs = pty.openpty()
    script = "import os, sys; os.login_tty(os.dup(0)); os.dup2(int(sys.argv[1]), 2)\n"
    script += "from journal import cli; sys.exit(cli.run(['sync']))"
    with (device.home / "errors").open("w+") as errors:
        status = subprocess.run(
            [sys.executable, "-c", script, str(errors.fileno())],
            stdin=theirs,
            pass_fds=[errors.fileno()],
            env=os.environ | device.env | env,
            timeout=120,
        ).returncode
    os.set_blocking(ours, False)
    shown = b""
    with suppress(OSError):
        shown = os.read(ours, 4096)
    for descriptor in (ours, theirs):
        os.close(descriptor)
    return status, (device.home / "errors").read_text(), shown


@pytest.mark.parametrize(
    ("client", "cause"),
    [
        ({"identity": "other"}, "Permission denied"),
        ({"identity": "locked"}, "Permission denied"),
        ({"known": "nobody"}, "Host key verification failed"),
        ({"known": "other"}, "Host key verification failed"),
    ],
    ids=["refused key", "key with a passphrase", "unknown host", "changed host"],
)
def test_refused_credentials_give_one_line_and_no_prompt(world, host, laptop, client, cause):
    laptop.run("remember", "--global", FACT)
    laptop.env["JOURNAL_REMOTE"] = host.url
    askpass = host.folder / "askpass"
    askpass.write_text(f"#!/bin/sh\ntouch {host.folder}/asked\n")
    askpass.chmod(0o755)
    env = host.client(**client) | {"SSH_ASKPASS": str(askpass), "DISPLAY": "none"}
    status, error, shown = sync_on_a_terminal(laptop, env)
    assert (status, error.count("\n"), shown) == (1, 1, b"")
    assert cause in error
    assert not (host.folder / "asked").exists()
    laptop.run("sync", env=host.client())
    assert FACT.encode() in on_remote(world, key_of(laptop))
    assert not troubles(laptop)
