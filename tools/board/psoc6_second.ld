/* The half of the memory that belongs to the second core of kilonet-sim. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x10400000, LENGTH = 4M
  SRAM (rwx) : ORIGIN = 0x08080000, LENGTH = 512K
}
shared_memory = 0x08000000;
INCLUDE sections.ld
