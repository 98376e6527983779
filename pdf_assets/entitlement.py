"""Which owned sources someone may see. A document is theirs to see if any of its sources is."""

from dataclasses import dataclass

# A condition on `sources`, given `Entitlement.parameters`.
IS_VISIBLE = "(owner IS NULL OR $is_total OR owner = $user_id OR list_contains($submissions, submission))"


@dataclass(frozen=True)
class Entitlement:
    user_id: str | None = None
    submissions: tuple[str, ...] = ()
    is_total: bool = False

    def covers(self, owner: str | None, submission: str | None) -> bool:
        return owner is None or self.is_total or owner == self.user_id or submission in self.submissions

    @property
    def parameters(self) -> dict[str, object]:
        return {"user_id": self.user_id, "submissions": list(self.submissions), "is_total": self.is_total}


EVERYTHING = Entitlement(is_total=True)  # For the commands, whose user can read the store anyway.
