name: kilonet
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
