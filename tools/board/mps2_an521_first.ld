/* The half of the memory that belongs to the first Cortex-M33 of qemu-system-arm -M mps2-an521. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 2M
  SRAM (rwx) : ORIGIN = 0x38001000, LENGTH = 1020K
}
shared_memory = 0x38000000;
INCLUDE sections.ld
