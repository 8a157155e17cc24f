"""Hides obvious secrets in text that is about to be stored. It cannot know them all. Pure.

Every repetition is bounded or can start in one place only, so the time is linear in the text. The
patterns are compiled on first use, since many commands import this and mask nothing.
"""

from __future__ import annotations

import re

from memory_loop.core.text import clip, clip_middle, one_line
from memory_loop.transcripts.steps import Step

MASK = "[masked]"

_PRIVATE_KEY = (
    r"-----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY[A-Z ]{0,6}-----(?s:.*?)(?:-----END\ [A-Z ]{0,40}-----|\Z)"
)
# Known by their shape. In JSON, the `n` of an escaped newline may stand just before one.
_TOKENS = (
    r"""(?ax)
    (?: (?<![A-Za-z0-9]) | (?<=\\[nt]) )
    (?: sk-[\w-]{16,} | [sr]k_(?:live|test)_\w{10,} | whsec_\w{16,} | gh[pousr]_\w{20,} | github_pat_\w{20,}
        | glpat-[\w-]{16,} | x(?:ox[abeprs]|app)-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
        | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,} | (?:npm|hf|gsk|sbp|dop_v1)_[A-Za-z0-9]{30,}
        | pypi-[\w-]{40,} | SG\.[\w-]{16,64}\.[\w-]{16,} | (?<![_-])eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*
        | (?<=hooks\.slack\.com/services/)[\w/]{20,} | (?<=/api/webhooks/)[\w/-]{30,} )
    | (?m:^)[ \t+]{0,20}(?=.{0,75}[a-z])(?=.{0,75}[A-Z])[A-Za-z0-9+/]{60,76}={0,2}(?=\r?(?m:$))  # key body
    | """
    + _PRIVATE_KEY
)

_NAME = r"""
    (?: secret | token | passw(?:or)?d | passphrase | credentials? | (?<=_)(?:pass|pwd|auth)
      | 비밀번호 | 암호 | 토큰
      | (?:api|access|account|private|secret|signing|encryption|master|license)[_ -]?key | (?-i:_KEY) )
    (?: _\w{1,20} )?
"""
_QUOTED = r""" \\?"[^"\n]{1,2000}" | '[^'\n]{1,2000}' """
# A comma or a bracket ends a value in code, where a space or the end of the line follows it.
_BARE = r""" (?: [^\s"'\\&;,)] | [,)](?=[^\s"'\\&;,)]) ){4,} """
# In these programs, and in few others, one letter names a password.
_SHORT_FLAGS = r"""
    \b (?: sshpass\ -p
         | (?: (?:docker|podman|helm|az|oc)\ (?:registry\ )?login | mongo\w{0,8} ) (?=\ )
           [^\n|;&]{0,200}?\ (?-i:-p)
         | (?:redis|valkey)-cli (?=\ ) [^\n|;&]{0,200}?\ (?:-a|--pass(?=\ )) )
"""
# With these, a program reads a secret from its input.
_READS_A_SECRET = r"""
    (?: \bsudo (?:\ -\w{1,8}){0,4}? \ (?-i:-[a-z]{0,4}S|--stdin) | --with-token | --password-stdin )
"""
# Known by what stands before them, which is kept, so that the reader can tell what was there.
_LABELLED = rf"""(?ix)
    ( {_NAME} \\?["']? \]? [ \t]{{0,8}} (?: := | => | =(?!=) | : ) [ \t]{{0,8}}
    | (?: --[\w-]{{0,20}}(?:password|token|api-key|secret)
      | _(?:access_key|token|auth(?:token)?|password) ) \ {{1,8}} (?!-)
    | {_SHORT_FLAGS} [ =]{{0,8}} (?![ -])
    | [?&](?:key|sig|signature|auth|pass|pwd)=
    | \b(?:password|passphrase)\ is\ | 비밀번호는\ (?=[!-~])
    | \b(?:bearer|authorization\\?["']?:\ ?\\?["']?(?:basic|token))\ {{1,8}}(?=[^\s"']{{8}})
    | \bmysql\w{{0,8}}\ [^\n|;&]{{0,200}}?(?<=\ )-p
    | \bcurl(?=\ )[^\n|;&]{{0,200}}?\ (?:-[a-z]{{0,8}}u\ ?|--user[ =]) ["']?[^\s:"']{{1,100}}:(?!//)
    | \ (?:-u\ |--(?:proxy-)?user[ =]) ["']?[^\s:"']{{1,100}}:(?!\d{{1,5}}(?![^\s"'])|//) )
    (?! \[masked\] | \\?["']?\$[A-Z({{] )  # done already, or a variable that only names the secret
    (?: {_QUOTED} | (?:\\?["'])? {_BARE} )
    | ( ://[^\s/:@\[]{{0,100}}: ) (?: (?!\d{{1,5}}/|[$%{{<:])[^\s"']{{1,200}} | [^\s/]{{1,200}} ) (?=@)
    | ( \bcookie:\ ? ) (?=[\w.-]{{1,100}}=) [^\n"']+
    | ( \b(?:echo(?:\ -n)?|printf(?:\ ["']?%s(?:\\n)?["']?)?)\ {{1,8}} ) (?! ["']?\$ )
      (?: {_QUOTED} | [^\s"'|;&]{{1,2000}} ) (?= \ {{0,8}}\|[^\n|;&]{{0,200}}?{_READS_A_SECRET} )
    | ( {_READS_A_SECRET} [^\n|;&<]{{0,200}} <<<\ {{0,8}} ) (?! ["']?\$ ) (?: {_QUOTED} | [^\s"'|;&]+ )
"""
# Every label holds one of these. Most text holds none, and this is far quicker to look for.
_HINT = (
    "secret|token|pass|pwd|credential|auth|key|sig|bearer|cookie|login|mysql|mongo|-cli|sudo|://"
    "|curl|-u|비밀번호|암호|토큰"
)


_EXCERPT_BYTES, _LONGEST_QUOTED_WHOLE = 160, 8000


def masked(text: str) -> str:
    text = re.sub(_TOKENS, MASK, text)
    return re.sub(_LABELLED, rf"\1\2\3\4\5{MASK}", text) if re.search(_HINT, text.lower()) else text


def masked_part(part: str, step: Step) -> str:
    """A part of a step, masked. It may be a line of a private key, or an `echo` that feeds `sudo -S`."""
    for secret in _known_by_context("\n".join([step.command, *step.added, step.text, step.result])):
        part = part.replace(secret, MASK)
    return masked(part)


def quoted(part: str, step: Step | None = None) -> str:
    """A piece of a run as a finding quotes it: short, on one line, and without obvious secrets."""
    shortened = clip_middle if len(part) <= _LONGEST_QUOTED_WHOLE else clip
    start = part[:_LONGEST_QUOTED_WHOLE]
    return f"`{shortened(one_line(masked_part(start, step) if step else masked(start)), _EXCERPT_BYTES)}`"


def _known_by_context(text: str) -> list[str]:
    """The lines of each secret that only other lines or commands of the text give away, longest first."""
    secrets = [match[0] for match in re.finditer(_PRIVATE_KEY, text)] if "PRIVATE KEY" in text else []
    if "sudo" in text or "--with-token" in text or "--password-stdin" in text:
        secrets += (match[0][len(match[4]) :] for match in re.finditer(_LABELLED, text) if match[4])
    lines = {line.strip("\"' \t\r") for secret in secrets for line in secret.split("\n")}
    return sorted(filter(None, lines), key=len, reverse=True)
