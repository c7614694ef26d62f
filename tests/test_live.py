"""URLs and standard input, from servers on loopback."""

import base64
import io
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import Red, passing, wait_for, write_video
from PIL import Image

from bgbench.frames import streams
from bgbench.frames.address import public_name
from bgbench.frames.video import probe_video

VIDEO, _ = passing(lambda i: (3 * i, 10) if 5 <= i < 25 else None, frames=60)
RED = "algorithm=custom", "algorithm._target_=builders.Red"


class Slow(Red):
    def apply(self, frame):
        time.sleep(0.1)
        return super().apply(frame)


class Camera(BaseHTTPRequestHandler):
    """Serves a file at /file, and elsewhere two seconds of Motion JPEG, as a network camera does."""

    def do_GET(self):
        if self.headers["Authorization"] != f"Basic {base64.b64encode(b'me:s3cret').decode()}":
            self.send_response(401), self.send_header("WWW-Authenticate", 'Basic realm="camera"'), self.end_headers()
            return
        self.send_response(200)
        with suppress(OSError):
            if self.path.startswith("/file"):
                self.send_header("Content-Length", len(self.server.file)), self.end_headers()
                self.wfile.write(self.server.file)
                return
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame"), self.end_headers()
            for frame in VIDEO:
                Image.fromarray(frame).save(jpeg := io.BytesIO(), "JPEG", quality=95)
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
                time.sleep(1 / 30)

    def log_message(self, *_):
        pass


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        server.file = write_video(Path("clip.ts"), VIDEO).read_bytes()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://me:s3cret@127.0.0.1:{server.server_port}"
        server.shutdown()


def has_no_secret(printed):
    return "s3cret" not in printed and not any(b"s3cret" in p.read_bytes() for p in Path().rglob("*") if p.is_file())


def test_a_file_behind_a_url_is_read_whole_and_once(url, cli, monkeypatch):
    monkeypatch.setattr(streams, "_LATE", 0)
    printed = cli("segment", f"{url}/file?key=s3cret", "output=out", "events=true", *RED)
    assert len(list(Path("out").glob("bin*"))) == 60 and len(pd.read_csv("out/events.csv")) == 1
    assert has_no_secret(printed)


def test_a_camera_is_connected_again_writes_as_it_goes_and_ends_whole(url, spawn):
    words = "segment", f"{url}/live", "output=out", "clips=true", "boxes=true", "overlay=true", "gap_seconds=0.3", *RED
    process, events = spawn("-m", "bgbench", *words), Path("out/events.csv")
    wait_for(lambda: process.poll() is not None or (events.exists() and events.read_text().count("\n") >= 3))
    process.send_signal(signal.SIGINT)
    printed = process.communicate()[0]
    assert process.returncode == 0 and "connected again" in printed and has_no_secret(printed), printed
    found, masks = pd.read_csv(events), sorted(Path("out").glob("bin*"))
    assert found["start_seconds"].is_monotonic_increasing and pd.to_datetime(found["time"]).notna().all()
    assert all(probe_video(Path("out", clip)).frames > 5 for clip in found["clip"])
    assert probe_video(Path("out/overlay.mp4")).frames == len(masks) and np.asarray(Image.open(masks[-1])).ndim == 2
    assert Path("out/activity.png").exists()


def test_a_slow_method_drops_live_frames_and_nothing_replaces_what_was_seen_live(url, cli):
    printed = cli("segment", f"{url}/live", "output=out", "frames=0-55", RED[0], "algorithm._target_=test_live.Slow")
    numbers = [int(path.stem[3:]) for path in sorted(Path("out").glob("bin*"))]
    assert "dropped" in printed and 5 < len(numbers) < 50 and numbers[0] == 0
    assert "overwrites nothing" in cli("segment", f"{url}/live", "output=out", *RED, fails=True)
    assert "will not be overwritten" in cli("segment", "clip.ts", "output=out", *RED, fails=True)


def test_no_message_holds_a_password(url, cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nobody = f"rtsp://me:s3cret@127.0.0.1:{closed.getsockname()[1]}/a"
        for words, expected in [
            (("segment", nobody), "Cannot open rtsp://127.0.0.1"),
            (("segment", url.replace("me:", "you:")), "401"),
            (("segment", f"{url}/file", "two_pass=true"), "cannot look ahead"),
            (("segment", "clip.ts", url), "Cannot read"),
            (("label", url), "is a URL"),
        ]:
            message = cli(*words, "output=out", fails=True)
            assert expected in message and has_no_secret(message + cli.printed)


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("rtsp://a:p@ss@cam:554/x", "rtsp://cam:554"),
        ("rtsp://cam/user=admin&password=pass", "rtsp://cam"),
        ("http://cam?token=pass", "http://cam"),
        ("rtsp://a:12/pass@cam/x", "rtsp://..."),
        ("http://cam/x?pw=p@pass", "http://..."),
        ("srt://[::1]:9000?passphrase=pass", "srt://[::1]:9000"),
    ],
)
def test_public_names(address, name):
    assert public_name(address) == name


def test_a_piped_recording_loses_no_frame_to_a_slow_method(url, spawn):
    words = "segment", "-", "output=out", "events=true", RED[0], "algorithm._target_=test_live.Slow"
    process = spawn("-m", "bgbench", *words, stdin=subprocess.PIPE)
    process.stdin.buffer.write(Path("clip.ts").read_bytes())
    printed = process.communicate()[0]
    assert process.returncode == 0 and len(list(Path("out").glob("bin*"))) == 60, printed
    assert pd.read_csv("out/events.csv")[["start_frame", "end_frame"]].to_numpy().tolist() == [[5, 24]]
