#!/bin/sh -e
# Publishes two dnf repositories of signed packages in /srv/www, with their key beside them. Arguments are one more package for the first.
mkdir -p /srv/www && cd /srv/www
[ -e key.asc ] || gpg -q --batch --passphrase '' --quick-gen-key lab rsa2048 sign never 2>/dev/null
gpg --export --armor lab >key.asc

# build REPOSITORY NAME VERSION [LINE...]. A file's name says nothing of its version.
build() {
  repository=$1 name=$2 version=$3
  shift 3
  printf '%s\n' "Name: $name" "Version: $version" 'Release: 1' "Summary: $name" 'License: MIT' "$@" '%description' "$name" '%files' >/tmp/spec
  file=$name+$(echo "$version" | cksum | cut -c-4).rpm
  rpmbuild --quiet -bb --target noarch --define "_rpmdir /srv/www/$repository" --define "_rpmfilename $file" /tmp/spec >/dev/null
  rpmsign --define '_gpg_name lab' --define '__gpg /usr/bin/gpg' --addsign "$repository/$file" >/dev/null 2>&1
}
if [ $# = 0 ]; then
  build base ink 1.0 'Epoch: 1'
  build base ribbon 1.0
  build base chalk 1.0
  build base ruler 1.0
  for version in 1.0 1.1; do build base quill $version 'Requires: ink' 'Recommends: ribbon' 'Provides: pen'; done
  build vendor stamp 2.0 'Requires: chalk'
else
  build base "$@"
fi
echo '<comps><group><id>desk</id><name>The Desk</name><packagelist><packagereq>ink</packagereq><packagereq>ruler</packagereq></packagelist></group></comps>' |
  sed 's/<packagereq/& type="mandatory"/g' >/tmp/comps.xml
createrepo_c -q -g /tmp/comps.xml base
createrepo_c -q vendor
gpg -q --batch --yes --detach-sign --armor vendor/repodata/repomd.xml
