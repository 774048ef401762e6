"""kilonet-sim and the board files. Expected cycles follow from the tables in docs/simulator.md."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.toolchain import BIN, BOARD, CPU_FLAGS, M0PLUS, M4, execute

FIRMWARE_FLAGS = (
    "-std=c++17 -ffunction-sections -fdata-sections -fno-exceptions -fno-rtti -nostartfiles "
    "--specs=nano.specs -Wl,--gc-sections,--fatal-warnings "
    "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror"
)

# r0 is 0, r6 points into SRAM and r7 into flash. The NOPs keep the body from having neighbours.
ASSEMBLY = """
    .syntax unified
    .section .vectors, "a"
    .word stack_top, reset_handler
    .text
    .global reset_handler
    .thumb_func
reset_handler:
    ldr r6, =0x08000100
    ldr r7, =0x10100000
    movs r0, #0
    b body
    .ltorg
    .balign 16
body:
    nop
    {body}
    nop
    movs r0, #0x18
    movs r1, #2
    lsls r1, #16
    adds r1, #0x26
    bkpt 0xAB
"""


def simulate(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return execute(BIN / "kilonet-sim", *arguments)


def figures(elf: Path, *options: str) -> dict[str, int]:
    done = simulate(elf, "--json", elf.with_suffix(".json"), *options)
    assert done.returncode == 0, done.stderr
    return dict(json.loads(elf.with_suffix(".json").read_text()))


def assert_fails(done: subprocess.CompletedProcess[str], cause: str) -> None:
    assert done.returncode == 1
    (message,) = done.stderr.splitlines()
    assert cause in message


@dataclass
class Builder:
    folder: Path

    def assembly(self, body: str, core: str = M4) -> Path:
        source = self.folder / "main.s"
        source.write_text(ASSEMBLY.format(body=body))
        return self.link(f"{CPU_FLAGS[core]} -nostdlib -Tpsoc6.ld", source)

    def cpp(self, code: str, flags: str = "-O2", core: str = M4, script: str = "psoc6.ld") -> Path:
        source = self.folder / "main.cpp"
        source.write_text(f'#include "board.hpp"\n{code}\n')
        all_flags = f"{CPU_FLAGS[core]} {FIRMWARE_FLAGS} {flags} -T{script}"
        return self.link(all_flags, BOARD / "startup.cpp", source)

    def link(self, flags: str, *sources: Path) -> Path:
        elf = self.folder / "firmware.elf"
        paths = [f"-I{BOARD}", f"-L{BOARD}"]
        done = execute("arm-none-eabi-g++", *paths, *flags.split(), *sources, "-o", elf)
        assert done.returncode == 0, done.stderr
        return elf


@pytest.fixture
def build(tmp_path: Path) -> Builder:
    return Builder(tmp_path)


@pytest.mark.parametrize(
    ("core", "body", "cycles"),
    [
        (M4, "", 0),
        (M4, "adds r1, r2; mul r1, r2, r3; smlad r1, r2, r3, r1; smlal r1, r2, r3, r4", 4),
        (M4, "sdiv r1, r6, r7", 7),
        (M4, "ldr r1, [r6]", 2),
        (M4, "ldr r1, [r6]; ldr r2, [r6, #4]; ldrb r3, [r6, #8]", 2 + 1 + 1),
        (M4, "ldr r1, [r6]; str r2, [r6]", 2 + 0),
        (M4, "ldr r1, [r6], #4; ldr r2, [r6]", 2 + 2),
        (M4, "ldr r1, [r6]; ldr r2, [r6, r1]", 2 + 2),
        (M4, "ldr r1, [r6]; ldr r2, [r7]", 2 + 2),
        (M4, "str r1, [r6]; str r1, [r6, r0]", 1 + 2),
        (M4, "str r1, [r6]; ldr r2, [r6]", 1 + 3),
        (M4, "adds r6, #4; ldr r1, [r6]", 1 + 3),
        (M4, "ldrd r1, r2, [r6]; strd r1, r2, [r6]", 3 + 3),
        (M4, "ldm r6, {r1-r4}; push {r1-r3}; vpush {d8-d9}", 5 + 4 + 5),
        (M4, "ldr r1, [r6, #2]", 2 + 1),
        (M4, "ldr r1, [r6, #1]", 2 + 2),
        (M4, "strh r1, [r6, #1]", 1 + 1),
        (M4, "cmp r0, #0; bne 1f; nop; 1:", 1 + 1 + 1),
        (M4, "cmp r0, #0; beq 1f; nop; 1:", 1 + 3),
        (M4, "movs r1, #10; 1: subs r1, #1; bne 1b", 1 + 10 + 9 * 3 + 1),
        (M4, "bl 1f; b 2f; 1: push {r4, lr}; pop {r4, pc}; 2:", 3 + 3 + 5 + 3),
        (M4, "cmp r0, #0; ite ne; ldrne r1, [r6]; moveq r1, #1", 1 + 0 + 1 + 1),
        (M4, "vadd.f32 s0, s1, s2; vmul.f32 s3, s1, s2", 1 + 1),
        (M4, "vadd.f32 s0, s1, s2; vmul.f32 s3, s0, s2", 1 + 2),
        (M4, "vfma.f32 s0, s1, s2; vdiv.f32 s3, s1, s2; vstr s4, [r6]", 3 + 14 + 2),
        (M0PLUS, "muls r1, r2", 1),
        (M0PLUS, "ldr r1, [r6]; ldr r2, [r6, #4]; str r1, [r6]", 2 + 2 + 2),
        (M0PLUS, "movs r1, #10; 1: subs r1, #1; bne 1b", 1 + 10 + 9 * 2 + 1),
        (M0PLUS, "bl 1f; b 2f; 1: bx lr; 2:", 3 + 2 + 2),
    ],
)
def test_cost_table(build: Builder, core: str, body: str, cycles: int) -> None:
    # Two loads, a move and a taken branch come before the body, and seven 1-cycle instructions.
    frame = {M4: 2 + 1 + 1 + 3, M0PLUS: 2 + 2 + 1 + 2}[core] + 7
    result = figures(build.assembly(body, core), "--core", core, "--ideal-flash")
    assert (result["cycles"] - frame, result["flash_stalls"]) == (cycles, 0)


def stalls_reading(build: Builder, offsets: list[int], core: str = M4) -> int:
    """Stalls for reading flash at r7 + each offset, in a loop too slow to find the port busy."""
    loop = """
        adr r5, 3f
     1: ldm r5!, {r1}
        movs r2, #10
     2: subs r2, #1
        bne 2b
        cmp r1, #0
        blt 4f
        ldr r2, [r7, r1]
        .rept 8; nop; .endr
        b 1b
        .balign 4
    """

    def stalls(table: list[int]) -> int:
        # One line on from r7 is a cache set that the code does not use.
        words = ", ".join(str(offset + 256) for offset in table)
        elf = build.assembly(f"{loop} 3: .word {words}, -1; 4:", core)
        return figures(elf, "--core", core)["flash_stalls"]

    # Reading a single address misses exactly once.
    one_miss = {M4: 6, M0PLUS: 4}[core]
    return stalls(offsets) - stalls([0] * len(offsets)) + one_miss


@pytest.mark.parametrize(
    ("offsets", "misses"),
    [
        pytest.param([0, 4, 12], 1, id="one word"),
        pytest.param([0, 16, 32, 48], 2, id="a miss prefetches the next word"),
        pytest.param([48, 32, 16, 0], 4, id="but not the one before"),
        pytest.param([0, 2048, 4096, 6144] * 2, 4, id="four lines share a set"),
        pytest.param([0, 2048, 4096, 6144, 8192] * 2, 10, id="five lines evict each other"),
        pytest.param([0, 2048, 4096, 6144, 0, 8192, 0], 5, id="a hit keeps its line"),
    ],
)
def test_flash_cache(build: Builder, offsets: list[int], misses: int) -> None:
    assert stalls_reading(build, offsets) == 6 * misses


def test_m0plus_has_fewer_wait_states(build: Builder) -> None:
    assert stalls_reading(build, [0, 32, 64], M0PLUS) == 3 * 4


def test_stalls_are_the_whole_cost_of_flash(build: Builder) -> None:
    elf = build.assembly(".rept 100; nop.w; .endr")
    real, ideal = figures(elf), figures(elf, "--ideal-flash")
    assert real["cycles"] - ideal["cycles"] == real["flash_stalls"] > 0
    assert real["instructions"] == ideal["instructions"] == 100 + 11


def test_memory_figures(build: Builder) -> None:
    empty = figures(build.assembly(""))
    assert (empty["stack_bytes"], empty["static_ram_bytes"]) == (0, 0)
    sections = """
        .data; .space 24
        .bss; .space 400
        .section .model_weights, "a"; .space 1000
        .section .model_state, "aw"; .space 8
        .text
    """
    elf = build.assembly(f"push {{r0-r3}}; sub sp, #100; str r0, [sp]; str r0, [r6]; {sections}")
    result = figures(elf)
    assert result["stack_bytes"] == 16 + 100
    assert result["static_ram_bytes"] == 24 + 400 + 8
    assert result["flash_bytes"] - empty["flash_bytes"] == 4 * 2 + 24 + 1000 + 8
    assert "548 bytes (432 static + 116 peak stack)" in simulate(elf).stderr


@pytest.mark.parametrize(
    ("core", "body", "cause"),
    [
        (M4, "adds r6, #2; ldrd r1, r2, [r6]", "unaligned access"),
        (M4, "adds r6, #1; stm r6!, {r1, r2}", "unaligned access"),
        (M4, "adds r6, #2; vldr s0, [r6]", "unaligned access"),
        (M0PLUS, "adds r6, #2; ldr r1, [r6]", "unaligned access"),
        (M0PLUS, "adds r6, #1; strh r1, [r6]", "unaligned access"),
        (M4, "ldr r1, [r0]", "read from unmapped address 0x00000000"),
        (M4, "str r1, [r0, #4]", "write to unmapped address 0x00000004"),
        (M4, "str r1, [r7]", "write to flash address 0x10100000"),
        (M4, "movs r1, #0x41; bx r1", "jump to non-executable address 0x00000040"),
        (M4, "udf #0", "undefined instruction"),
        (M0PLUS, ".inst.w 0xFB221103 @ smlad", "--core"),
        (M4, "svc #0", "processor exception"),
        (M4, "movs r0, #1; bkpt 0xAB", "unsupported semihosting call 0x01"),
        (M4, "wfi", "sleep that no SysTick interrupt ends"),
        (M4, "b .", "endless loop"),
    ],
)
def test_fault(build: Builder, core: str, body: str, cause: str) -> None:
    done = simulate(build.assembly(body, core), "--core", core)
    assert_fails(done, cause)
    assert done.stderr.endswith(" in reset_handler\n")


def test_bad_files(build: Builder, tmp_path: Path) -> None:
    good = build.assembly("").read_bytes()
    bad = tmp_path / "bad.elf"
    assert_fails(simulate(bad), "bad.elf: cannot read the file: No such file")
    assert_fails(simulate(tmp_path), "cannot read the file")
    for content, cause in [
        (b"", "not an ELF file"),
        (b"int main() {}\n", "not an ELF file"),
        (good[:20], "cut short"),
        (good[:60], "cut short"),
        (good[:-1], "cut short"),
        (good[:18] + b"\xf3\x00" + good[20:], "32-bit little-endian Arm"),
        (good[:16] + b"\x01\x00" + good[18:], "not a linked executable"),
    ]:
        bad.write_bytes(content)
        assert_fails(simulate(bad), cause)
    other_board = build.link(f"{CPU_FLAGS[M4]} -nostdlib -Tmps2_an386.ld", tmp_path / "main.s")
    assert_fails(simulate(other_board), "do not fit the memory map")


def test_unwritable_json(build: Builder, tmp_path: Path) -> None:
    done = simulate(build.assembly(""), "--quiet", "--json", tmp_path / "absent" / "out.json")
    assert_fails(done, "out.json: cannot write")


@pytest.mark.parametrize("arguments", ["", "a b", "a --core m7", "a --json", "a --fast"])
def test_wrong_usage(arguments: str) -> None:
    assert simulate(*arguments.split()).returncode == 2


def test_version() -> None:
    done = simulate("--version")
    assert done.returncode == 0
    assert done.stdout.startswith("kilonet-sim ")


@pytest.mark.parametrize(
    ("core", "flags"),
    [(M4, "-O0"), (M4, "-O2 -flto"), (M4, "-Os -fno-builtin"), (M0PLUS, "-O2 -flto")],
)
def test_start_up_and_console(build: Builder, core: str, flags: str) -> None:
    code = """
        volatile std::uint32_t zeroed;
        volatile float initialised = 1.5F;
        [[gnu::section(".model_weights")]] extern const std::uint32_t weights[] = {7, 8};
        [[gnu::section(".model_state")]] volatile std::uint32_t state = 9;
        struct Greeter {
          Greeter() { board::print("hello\\n"); }
          ~Greeter() { board::print("never\\n"); }
        } greeter;
        int firmware_main() {
          board::print("data", static_cast<std::uint32_t>(initialised * 2));
          board::print("weight", weights[zeroed]);
          board::print("in_flash", reinterpret_cast<std::uintptr_t>(weights) >> 28);
          board::print("state", state);
          board::print_number(zeroed);
          board::print_number(4294967295);
          return 0;
        }
    """
    done = simulate(build.cpp(code, flags, core), "--core", core, "--quiet")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "hello\ndata=3\nweight=7\nin_flash=1\nstate=9\n04294967295"


def test_cycle_counter(build: Builder) -> None:
    code = """
        template <int Nops> [[gnu::noinline]] std::uint32_t measure() {
          const std::uint32_t start = board::cycles();
          asm volatile(".rept %c0; nop; .endr" ::"i"(Nops));
          return board::cycles() - start;
        }
        int firmware_main() { board::print_number(measure<60>() - measure<10>()); return 0; }
    """
    assert simulate(build.cpp(code), "--ideal-flash").stdout == "50"


@pytest.mark.parametrize(
    ("body", "output"),
    [("return 3;", ""), ("abort();", "aborted"), ("assert(1 > 2); return 0;", "main.cpp:4: 1 > 2")],
)
def test_firmware_failure(build: Builder, body: str, output: str) -> None:
    code = f"#include <assert.h>\n#include <stdlib.h>\nint firmware_main() {{ {body} }}"
    done = simulate(build.cpp(code, "-O2 -flto"), "--quiet")
    assert_fails(done, "exited with failure")
    assert output in done.stdout


def test_profile_tells_template_instances_apart(build: Builder) -> None:
    long_name = "Long" * 60
    code = f"""
        namespace my_detail {{ struct {long_name}; }}
        namespace kilonet::detail {{
        template <typename, int Nops> [[gnu::noinline]] void spin() {{
          asm volatile(".rept %c0; nop; .endr" ::"i"(Nops));
        }}
        }}
        int firmware_main() {{
          kilonet::detail::spin<my_detail::{long_name}, 200>();
          kilonet::detail::spin<my_detail::{long_name}, 300>();
          return 0;
        }}
    """
    done = simulate(build.cpp(code), "--profile", "--quiet", "--ideal-flash")
    rows = [line.split(maxsplit=2) for line in done.stderr.splitlines()[1:3]]
    assert [(int(cycles), name) for cycles, _, name in rows] == [
        (nops + 3, f"void spin<my_detail::{long_name}, {nops}>()") for nops in (300, 200)
    ]


@pytest.mark.parametrize(
    ("ending", "status", "output"),
    [
        ("return 0;", 0, "ticked\n"),
        ("return 1;", 1, "ticked\n"),
        ("__builtin_trap();", 1, "ticked\nerror: unhandled exception 3\n"),
    ],
)
def test_systick_on_qemu(build: Builder, ending: str, status: int, output: str) -> None:
    code = f"""
        volatile float ticks;
        extern "C" void systick_handler() {{ ticks = ticks + 1; }}
        int firmware_main() {{
          auto* systick = reinterpret_cast<volatile std::uint32_t*>(0xE000E010);
          systick[1] = 25000;
          systick[0] = 7;
          while (ticks < 3) asm volatile("wfi");
          board::print("ticked\\n");
          {ending}
        }}
    """
    elf = build.cpp(code, "-O2 -flto", script="mps2_an386.ld")
    machine = ["-M", "mps2-an386", "-nographic", "-semihosting"]
    done = execute("qemu-system-arm", *machine, "-kernel", elf)
    assert done.returncode == status
    assert (done.stdout + done.stderr).endswith(output)
