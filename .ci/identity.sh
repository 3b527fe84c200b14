# shellcheck shell=bash
# Sourced by the packaging scripts: reads NAME, ID, VERSION and BUILD from FyneApp.toml.

field() { sed -n "s/^ *$1 *= *//p" FyneApp.toml | tr -d '"\r'; }

NAME=$(field Name) ID=$(field ID) VERSION=$(field Version) BUILD=$(field Build)
export NAME ID VERSION BUILD
# The oldest macOS that Go runs on.
MACOS=12.0

# fill prints a file of assets/packaging with those values in it.
fill() {
	sed -e "s/@NAME@/$NAME/" -e "s/@ID@/$ID/" -e "s/@VERSION@/$VERSION/" -e "s/@BUILD@/$BUILD/" \
		-e "s/@MACOS@/$MACOS/" "assets/packaging/$1"
}
