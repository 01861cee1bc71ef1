import json
import subprocess
import sys

START = "import logging; from service.logs import *; start_logging()\n"


def test_a_string_that_utf8_cannot_spell_is_logged_and_so_are_later_lines():
    script = START + r"log('first', store='caf\udce9'); logging.getLogger('library').error('\ud800'); log('last')"
    written = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr
    first, second, last = map(json.loads, written.splitlines())
    assert (first["store"], second["message"], last["event"]) == ("caf\udce9", "\ud800", "last")


def test_a_log_that_nobody_reads_holds_up_nothing_and_is_cut_short():
    script = START + "for number in range(5000): log('line', filler='x' * 1000)"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        assert 0 < len([json.loads(line) for line in process.stderr]) < 5000
