"""Names come from the file that ran, and from a debuginfod server, which is the test's own on loopback."""

import http.server
import socket
import subprocess
import threading
import unittest

from runs import Case

BUILD_ID = "0123456789abcdef0123456789abcdef01234567"


class Plugins(Case):
    def commands(self, install):
        builds = [self.build("plugins.c", "-shared", "-fPIC", f"-DNAME={name}", f"-DSIZE={size}", name=name)
                  for name, size in (("old_version", 4011), ("new_version", 4022))]
        return [self.build("plugins.c"), *(install.format(build) for build in builds)]

    def test_each_version_has_its_own_names(self):
        for install, environment in (("cp {} next && mv next plugin.so", {}), ("cat {} >plugin.so", {}),
                                     ("cp {} plugin.so", {"DELETE": "1"})):
            for overrun in ({}, {"OVERRUN": "1"}):
                with self.subTest(install=install, **overrun):
                    log = self.mylna("-q", "--leak-check=full", *self.commands(install), **environment,
                                     **overrun).stdout
                    self.assertRegex(log, r"4,011 bytes in 1 .*\n.*\n.* old_version \(plugins.c:9\)")
                    self.assertRegex(log, r"4,022 bytes in 1 .*\n.*\n.* new_version \(plugins.c:9\)")

    def test_profiles_name_both_versions(self):
        for tool in ("callgrind", "massif"):
            self.mylna(f"--tool={tool}", f"--{tool}-out-file=out", *self.commands("cat {} >plugin.so"))
            profile = (self.folder / "out").read_text()
            self.assertTrue("old_version" in profile and "new_version" in profile, tool)


class Debuginfod(Case):
    def setUp(self):
        super().setUp()
        built = self.build("ending.c", f"-Wl,--build-id=0x{BUILD_ID}")
        self.debug_file = built.read_bytes()
        subprocess.run(["strip", built, "-o", self.folder / "app"], check=True)

    def run_with(self, port, arguments=("serve", "fork", "serve"), **environment):
        return self.mylna("-q", "./app", *arguments, DEBUGINFOD_URLS=f"http://127.0.0.1:{port}",
                          DEBUGINFOD_CACHE_PATH=str(self.folder / "cache"), **environment).stdout

    def serve(self, contents):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                body = contents if self.path == f"/buildid/{BUILD_ID}/debuginfo" else b""
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server.server_port

    def test_inlined_frames_come_from_the_server(self):
        self.assertIn("overrun (ending.c:", self.run_with(self.serve(self.debug_file), DEBUGINFOD_TIMEOUT="100"))

    def test_the_flag_keeps_it_offline(self):
        log = self.mylna("-q", "--enable-debuginfod=no", "./app", "serve",
                         DEBUGINFOD_URLS=f"http://127.0.0.1:{self.serve(self.debug_file)}",
                         DEBUGINFOD_CACHE_PATH=str(self.folder / "cache")).stdout
        self.assertIn("Invalid write", log)
        self.assertNotIn("ending.c", log)

    def test_a_file_of_another_build_is_ignored(self):
        log = self.run_with(self.serve(self.build("ending.c", name="other").read_bytes()))
        self.assertIn("Invalid write", log)
        self.assertNotIn("ending.c", log)

    def test_the_cache_outlasts_a_dead_server(self):
        (self.folder / "cache" / BUILD_ID).mkdir(parents=True)
        plugin = self.build("plugins.c", "-shared", "-fPIC", "-DNAME=uncached", "-DSIZE=1", name="plugin")
        host = self.build("plugins.c", f"-Wl,--build-id=0x{BUILD_ID}")
        (self.folder / "cache" / BUILD_ID / "debuginfo").write_bytes(host.read_bytes())
        subprocess.run(["strip", host, "-o", self.folder / "app"], check=True)
        with socket.create_server(("127.0.0.1", 0)) as server:
            log = self.run_with(server.getsockname()[1], [f"strip {plugin} -o plugin.so"], DEBUGINFOD_TIMEOUT="1",
                                OVERRUN="1")
        self.assertRegex(log, r"Invalid write.*\n.*plugin.so.*\n.*\n.*main \(plugins.c")

    def test_a_dead_server_is_asked_once(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            self.assertIn("Invalid write", self.run_with(server.getsockname()[1], DEBUGINFOD_TIMEOUT="1"))
            server.setblocking(False)
            server.accept()[0].close()
            self.assertRaises(BlockingIOError, server.accept)


if __name__ == "__main__":
    unittest.main()
