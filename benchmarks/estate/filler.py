"""The ordinary lines that surround a secret, or that make up a harmless file."""

from benchmarks.estate.dice import Dice

FILLERS = {
    "minified": (
        "",
        "function {a}{n}(e,t){{return e&&e.{b}?t.map(function(r){{return r.{a}+{n}}}):[]}}",
        'var {b}{n}={{key:"{a}",value:function(e){{this.setState({{{b}:e.target.value}})}}}};',
        'document.querySelectorAll(".{a}-{b}").forEach(e=>e.classList.toggle("open",{n}>e.top));',
    ),
    "history": (
        "\n",
        "ls -la",
        "cd /var/www/{a}",
        "git pull",
        "git checkout {short}",
        "tail -n {n} /var/log/nginx/error.log",
        "sudo systemctl restart nginx",
        "df -h",
        "vim {a}/{b}.conf",
    ),
    "log": (
        "\n",
        "{day} 09:14:{s} INFO  request id={short} path=/{a}/{b} status=200 took={n}ms",
        "{day} 09:15:{s} INFO  job {a}-{b} finished with {n} items",
        "{day} 09:16:{s} WARN  cache miss for {a}:{n}",
    ),
    "checksums": ("\n", "{long}  {a}-{b}-1.{n}.tar.gz"),
    "styles": ("\n", ".{a}-{b} {{\n  margin: 0 {s}px;\n  max-width: {n}px;\n}}"),
    "prose": (
        "\n",
        "- The {a} page loads slowly when it has more than {n} items.",
        "- Moved the {a} section under {b} on {day}.",
        "- Ask the designers about the {a} banner before release 2.{s}.",
    ),
}
"""For each kind, what joins its lines, and then the patterns of those lines."""


def filler(dice: Dice, kind: str, count: int) -> str:
    joint, *patterns = FILLERS[kind]
    day = dice.day()
    return joint.join(
        dice.choice(patterns).format(
            a=dice.word(),
            b=dice.word(),
            n=dice.randint(2, 900),
            s=dice.randint(10, 59),
            day=day,
            short=dice.hex(8),
            long=dice.hex(64),
        )
        for _ in range(count)
    )
