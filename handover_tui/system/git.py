"""Read-only questions to git."""

from pathlib import Path

from handover_tui.system.errors import HandoverError


def git(folder: Path, *arguments: str, timeout: float = 10) -> str | None:
    """What git prints. None without git, outside a repository, or for any other failure."""
    try:
        return git_or_error(folder, *arguments, timeout=timeout)
    except HandoverError:
        return None


def git_or_error(folder: Path, *arguments: str, timeout: float = 10) -> str:
    """What git prints. A failure is raised in git's own words."""
    import subprocess

    # A repository's own config can name a file-system monitor for git to run.
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise HandoverError(f"git did not answer within {timeout:g} s") from None
    except FileNotFoundError:
        raise HandoverError("git is not installed, or not on the PATH") from None
    except (OSError, ValueError) as error:
        raise HandoverError(f"git could not be run: {error}") from None
    if done.returncode:
        said = " ".join(done.stderr.decode("utf-8", "replace").split())[:600]
        raise HandoverError(f"git says: {said}" if said else f"git failed with exit code {done.returncode}")
    return done.stdout.decode("utf-8", "replace")
