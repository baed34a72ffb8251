#!/bin/sh -e
# Publishes two signed apt repositories in /srv/www, with their keys beside them. Arguments are more packages for the first.
mkdir -p /srv/www && cd /srv/www

# build REPOSITORY NAME VERSION [FIELD...]
build() {
  repository=$1 name=$2 version=$3
  shift 3
  mkdir -p /tmp/deb/DEBIAN "$repository/pool"
  printf '%s\n' "Package: $name" "Version: $version" 'Architecture: all' 'Maintainer: lab' "$@" "Description: $name" >/tmp/deb/DEBIAN/control
  dpkg-deb -Znone -b /tmp/deb "$repository/pool/${name}_${version#*:}.deb" >/dev/null
}
if [ $# = 0 ]; then
  build base ink '1:1.0+lab~1'
  build base ribbon 1.0
  build base chalk 1.0
  for version in 1.0 1.1; do build base quill $version 'Depends: ink' 'Recommends: ribbon' 'Provides: pen'; done
  build vendor stamp 2.0 'Depends: chalk'
else
  build base "$@"
fi

for repository in base vendor; do (
  [ -e $repository.asc ] || gpg -q --batch --passphrase '' --quick-gen-key $repository rsa2048 sign never 2>/dev/null
  gpg --export --armor $repository >$repository.asc
  cd $repository
  index=main/binary-amd64/Packages
  mkdir -p dists/lab/${index%/*}
  for deb in pool/*.deb; do
    dpkg-deb -f "$deb"
    printf 'Filename: %s\nSize: %s\nSHA256: %.64s\n\n' "$deb" "$(stat -c %s "$deb")" "$(sha256sum <"$deb")"
  done >dists/lab/$index
  cd dists/lab
  gzip -nkf $index
  {
    printf '%s\n' 'Suite: lab' 'Components: main' 'Architectures: amd64' "Date: $(date -Ru)" "Valid-Until: $(date -Ru -d tomorrow)" SHA256:
    for file in $index $index.gz; do printf ' %.64s %s %s\n' "$(sha256sum <$file)" "$(stat -c %s $file)" $file; done
  } | gpg -q --batch --yes --clearsign -u $repository -o InRelease
) done
