"""Losses that a person accepted for good, kept in the project so that the team and its CI share them."""

import json
from collections.abc import Iterable
from pathlib import Path

from handover_tui.compare.hop_findings import Finding
from handover_tui.record.canonical import Json
from handover_tui.record.reading import read_json
from handover_tui.system.clock import timestamp
from handover_tui.system.errors import HandoverError
from handover_tui.system.files import write_atomic
from handover_tui.system.folders import PROJECT_FOLDER
from handover_tui.text.display import one_line

VERSION = 1


class Acknowledgements:
    def __init__(self, root: Path) -> None:
        self.path = root / PROJECT_FOLDER / "acknowledged.json"

    def mark(self, findings: Iterable[Finding]) -> None:
        negotiable = [finding for finding in findings if finding.negotiable]
        if known := self._read() if negotiable else {}:
            for finding in negotiable:
                finding.acknowledged = finding.key in known

    def set(self, findings: Iterable[Finding], acknowledged: bool) -> None:
        from handover_tui.text.secrets import mask

        losses = self._read()
        for finding in findings:
            if not finding.negotiable:
                raise HandoverError(
                    f"hop {finding.hop} ({finding.word}) is a fault of the chain itself, and can't be "
                    "acknowledged: mend or remove that hop"
                )
            if acknowledged:
                statement = one_line(mask(finding.statement), 200)
                losses.setdefault(
                    finding.key, {"change": finding.change, "statement": statement, "at": timestamp()}
                )
            else:
                losses.pop(finding.key, None)
        document = {"version": VERSION, "losses": dict(sorted(losses.items()))}
        write_atomic(self.path, (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode())

    def _read(self) -> Json:
        if not self.path.exists():
            return {}
        document = read_json(self.path)
        if not isinstance(document, dict) or not isinstance(document.get("losses"), dict):
            raise HandoverError(f"{self.path} has no table of `losses`: mend or delete it")
        if document.get("version") != VERSION:
            raise HandoverError(f"{self.path} is not of version {VERSION}: update handover-tui")
        return dict(document["losses"])
