"""The scripted model server, run in a thread, with its request log."""

import json
import threading
from contextlib import contextmanager

from tests.scripted_model import ScriptedModel, Step


class Model(ScriptedModel):
    def script(self, *steps):
        self.steps[:] = [Step.parse(step) for step in steps]
        self.log.write_text("")

    @property
    def requests(self):
        """The body of each request for a reply, as JSON text."""
        logged = map(json.loads, self.log.read_text().splitlines())
        return [
            json.dumps(entry["body"], ensure_ascii=False)
            for entry in logged
            if entry["body"] and "count_tokens" not in entry["path"]
        ]


@contextmanager
def serving(log):
    with Model([], log) as model:
        model.script()
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
