"""Text in and around the syntaxes that Volcano reads with Go libraries."""

_CRON_FIELDS = (
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, "jan FEB Dec sep apr"),
    (0, 6, "sun MON Sat fri fr\u0130"),
)
_ATOMS = r"""node - a Z 0 . \d \w \S \. \- \_ \b \A \z ^ $ [a-z] [^0-9] [[:alpha:]] [[:^digit:]] []a] [a-]
[\d-z] \pL \p{Greek} \PN \p{^Lu} \x41 \x{10FFFF} \012 \0 \Qa.*\E \Q( (?i) (?s-m) (?U) é { } ] {,3} | \a \v"""
_ODD_ATOMS = r"""( ) [ \ * + ? [z-a] [[:foo:]] [] [^] \1 \8 \Z \C \G \e \h \R \K \E \cA \u0041
\xZ \x{110000} \x{} \p{Foo} \p \p{Any} \p{greek} \p{Letter} \p{ASCII} \p{Assigned} \p{Cn} \p{LC} \pl \p{L&}
\p{Old_Italic} \p{Kawi} \p{Han} \p{HAN}
\p{Lowercase_Letter} \p{upper-case_letter} \p{Garay} \p{digit} \p{^any} [\p{letter}] \p{} \p{L
(?=a) (?!a) (?<=a) (?<!a) (?>a) (?#c) (?P=n) (?x) (?-) (?i-) (?) (?P<>a) (?P<é>a) (?<é>a) (?P<1>a) (?P<a-b>a)
[\b] [\C] [\Qa\E] [a-\d] [(?P<é>] \(?P<é> \é \< [[:word:]-a] [a-b-c] \x{D800} {2} {1001} [[.a.]] [[=a=]]"""
_REPEATS = "* + ? *? +? ?? {2} {2,} {1,3} {0} {30} {1000} {2}?"
_ODD_REPEATS = "** *+ ++ {3,1} {1001} {2}{3} {1,1001} {01} {99999999999} {1,99999999999} {100000000} *??"


def duration(dice):
    if dice.chance(0.15):
        return dice.word(
            "0 +0 -0 00 1 1d 1H . .s 1.s -.5h 1e3s 1h-1m 2562047h 2562048h 9223372036854775807ns"
            " 9223372036854775808ns -9223372036854775808ns 0.00000000000000000000001h 2562047h47m17s"
        )
    terms = dice.times(1, 3, lambda: dice.word("0 1 30 90 1.5 .5 007") + dice.word("ns us µs μs ms s m h"))
    return dice.slip("".join(terms), " .-+d1")


def _cron_item(dice, lowest, highest, names):
    def value():
        if dice.chance(0.04):
            return str(dice.pick(lowest - 1, highest + 1, "+1", "01", "L", "1.0", "٣", "mon", "january"))
        return dice.word(names) if names and dice.chance(0.3) else str(dice.randint(lowest, highest))

    span = dice.pick("*", "*", "*", "?", value(), value(), f"{lowest}-{value()}", f"{value()}-{highest}")
    if dice.chance(0.04):
        span = dice.pick(f"{value()}-{value()}", "*-5", "?-x-y", "1-2-3", "1-", "", "**")
    if dice.chance(0.2):
        span += "/" + dice.word("1 2 5 15 100 +2 1 2 5 15 0 -1 x 2/2 9223372036854775807 9223372036854775808")
    return span


def schedule(dice):
    if dice.chance(0.1):
        return dice.slip("@" + dice.word("yearly annually monthly weekly daily midnight hourly reboot"), " D")
    if dice.chance(0.2):
        return dice.slip("@every ", " ", 0.1) + duration(dice)
    fields = [
        ",".join(dice.times(1, dice.pick(1, 1, 3), lambda f=f: _cron_item(dice, *f))) for f in _CRON_FIELDS
    ]
    text = dice.pick(*" " * 12, "  ", "\t", "\n", "\u00a0", "\u2003", "\x1c", "\x85", "\u200b").join(fields)
    if dice.chance(0.06):
        return dice.pick(f"TZ=UTC {text}", f"CRON_TZ=Asia/Tokyo {text}", f"0 {text}", f" {text} ", "")
    return dice.slip(text, " ,-/*", 0.08)


def time_zone(dice):
    if dice.chance(0.65):
        return dice.word(
            "UTC Europe/Paris Asia/Kolkata America/Argentina/Salta Etc/GMT+5 EST5EDT GMT Factory CET"
        )
    odd = "Local local utc Europe europe/paris Mars/Olympus +02:00 ../UTC /UTC PST Europe/Paris/ zone.tab Z"
    return dice.pick(dice.word(odd), dice.word(odd), "", " UTC", "Europe//Paris", "./UTC")


def pattern(dice, depth=0):
    def piece():
        if depth < 2 and dice.chance(0.15):
            atom = dice.word("( ( (?: (?i: (?P<n> (?<m>") + pattern(dice, depth + 1) + ")"
        else:
            atom = dice.word(_ODD_ATOMS if dice.chance(0.12) else _ATOMS)
        return atom + (dice.word(_ODD_REPEATS if dice.chance(0.1) else _REPEATS) if dice.chance(0.25) else "")

    return "".join(dice.times(1, 4, piece))


def weight(dice):
    if dice.chance(0.85):
        return dice.word("1 2 10 0.5 1e2")
    odd = "0 -1 x +1 .5 5. 1e999 1e-999 inf -inf NaN +nan Infinity"
    odd += " 0x1p2 0x10 1_0 0x_1p2 0x1_0p1 1e 1__0 1e1_0 ٣"
    return dice.pick(dice.word(odd), dice.word(odd), dice.word(odd), "", " 1")


def budget(dice):
    if dice.chance(0.6):
        return dice.word("1 2 50 1% 50% 99% +3 007 +5%")
    odd = "0 -1 0% 100% -5% % 1.5 1.5% 5%% %5 5%5 x 0x1 1_0"
    odd += " 2147483647 2147483648 4294967297 99999999999999999999 ٣"
    return dice.pick(dice.word(odd), dice.word(odd), dice.word(odd), "", " 1", "5 %")


def plugin_arguments(dice, task_names):
    def flag():
        name = dice.word("master master worker port head ssh-port wait-master-enabled nope")
        value = (
            dice.choice(task_names)
            if name in ("master", "worker", "head")
            else dice.word("22 0x16 022 x 1_0")
        )
        dashes = dice.word("-- -- -- - ---")
        odd = ([f"{dashes}{name} {value}"], ["--"], ["stray"], [f"--{name}"], [f"--{name}="], ["-h"], [""])
        return (
            dice.pick(*odd)
            if dice.chance(0.15)
            else dice.pick([f"{dashes}{name}={value}"], [dashes + name, value])
        )

    return [argument for arguments in dice.times(0, 3, flag) for argument in arguments]
