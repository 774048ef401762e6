/* The memory map of qemu-system-arm -M mps2-an386, a Cortex-M4F board. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  SRAM (rwx) : ORIGIN = 0x20000000, LENGTH = 4M
}
INCLUDE sections.ld
