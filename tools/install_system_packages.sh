#!/usr/bin/env bash
# Installs the Debian packages without which some tests are skipped. It must run as root.
set -euo pipefail
packages=(
  fonts-dejavu-core fonts-liberation fonts-noto-cjk fonts-noto-core libfribidi0
  poppler-utils
  tesseract-ocr tesseract-ocr-{ara,ell,heb,hin,kor,rus,vie}
)
dpkg --status "${packages[@]}" >/dev/null 2>&1 && exit 0
apt-get update --quiet=2
DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet=2 --no-install-recommends "${packages[@]}"
