#!/bin/sh
# Builds the repositories /srv/rpm/main and /srv/rpm/extra on a lab host that has rpm. No package is signed.
set -eu
mkdir -p /srv/rpm && cd /srv/rpm

# build REPOSITORY NAME VERSION [LINE...] takes more lines for the spec file. Each package has a file in /usr/share.
build() {
  repository=$1 name=$2 version=$3
  shift 3
  printf '%s\n' "Name: $name" "Version: $version" 'Release: 1' "Summary: $name" 'License: MIT' 'AutoReqProv: no' "$@" \
    '%description' "$name" '%install' "mkdir -p %{buildroot}/usr/share; echo $version >%{buildroot}/usr/share/$name.txt" \
    '%files' "/usr/share/$name.txt" >spec
  rpmbuild --quiet -bb --target "${arch:-noarch}" --define "_rpmdir /srv/rpm/$repository" --define '__os_install_post %nil' \
    --define '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' spec >/dev/null
}
for version in 1.0 1.1; do build main ink $version; done
for version in 1.0 1.10; do build main quill $version 'Requires: ink' "Provides: pen = $version"; done
build main quill-doc 1.0
build main blotter 2.0 'Recommends: ribbon'
build main ribbon 1.0
build main ruler 4.0
build main ruler 3.0 'Epoch: 1'
build main eraser 1.0 'Conflicts: quill'
build main smudge 1.0
build main smudge 2.0 'Requires: nothing'
build main broken 1.0 'Requires: nothing'
build main chalk 1.0
for version in 1.0 2.0; do build main paint $version; done
(for arch in x86_64 i686; do build main stamp 1.0; done)
build extra ink 2.0
build extra crayon 1.0 'Obsoletes: chalk < 2'
printf '%s\n' 'Name: faulty' 'Version: 1.0' 'Release: 1' 'Summary: faulty' 'License: MIT' '%description' faulty \
  '%pre -p <lua>' 'error("out of ink")' '%files' >spec
rpmbuild --quiet -bb --target noarch --define '_rpmdir /srv/rpm/main' --define '_rpmfilename faulty-1.0-1.noarch.rpm' spec >/dev/null

cat >comps.xml <<'XML'
<?xml version="1.0" encoding="UTF-8"?>
<comps>
  <group><id>writing</id><name>Writing Tools</name><description>d</description><packagelist>
    <packagereq type="mandatory">quill</packagereq><packagereq type="default">chalk</packagereq><packagereq type="optional">ruler</packagereq>
  </packagelist></group>
  <group><id>tying</id><name>Tying</name><description>d</description><packagelist><packagereq type="mandatory">ribbon</packagereq></packagelist></group>
  <environment><id>office</id><name>The Office</name><description>d</description>
    <grouplist><groupid>writing</groupid><groupid>tying</groupid></grouplist><optionlist/></environment>
</comps>
XML
# advisory ID TYPE NAME VERSION
advisory() {
  echo "<update status=\"final\" type=\"$2\" version=\"1\"><id>$1</id><title>$1</title><issued date=\"2024-01-01 00:00:00\"/>
    <pkglist><collection><package name=\"$3\" epoch=\"0\" version=\"$4\" release=\"1\" arch=\"noarch\">
    <filename>$3-$4-1.noarch.rpm</filename></package></collection></pkglist></update>"
}
echo "<updates>$(advisory LAB-1 security quill 1.10; advisory LAB-2 bugfix ink 1.1)</updates>" >updateinfo.xml
for stream in 1 2; do
  cat <<YAML
---
document: modulemd
version: 2
data:
  name: paint
  stream: "$stream"
  version: 1
  context: c0ffee42
  arch: x86_64
  summary: paint
  description: paint
  license: {module: [MIT]}
  profiles: {common: {rpms: [paint]}, full: {rpms: [paint, ribbon]}}
  artifacts: {rpms: ["paint-0:$stream.0-1.noarch"]}
...
YAML
done >modules.yaml
printf '%s\n' --- 'document: modulemd-defaults' 'version: 1' 'data: {module: paint, profiles: {"1": [common], "2": [common]}}' ... >>modules.yaml
createrepo_c -q -g /srv/rpm/comps.xml main
createrepo_c -q extra
modifyrepo_c updateinfo.xml main/repodata
modifyrepo_c --mdtype=modules modules.yaml main/repodata

# `only FILE...` leaves these packages of the main repository installed, and makes dnf forget groups and streams.
cat >/usr/bin/only <<'SCRIPT'
#!/bin/sh -e
[ -e /etc/yum.repos.d/lab.repo ] || cp -p /srv/rpm/lab.repo /etc/yum.repos.d/
rpm -qa | xargs -r rpm -e --nodeps
rm -rf /etc/dnf/modules.d/* /var/lib/dnf/history.* /usr/lib/sysimage/libdnf5/* /tmp/root
cd /srv/rpm/main
for name; do echo "$name"-1.*rpm; done | xargs -r rpm -i --nodeps --nosignature
if [ $# != 0 ] && [ -e /usr/bin/dnf5 ]; then dnf5 -qy mark user '*'; fi
SCRIPT
chmod +x /usr/bin/only
printf '[%s]\nname=%s\nbaseurl=file:///srv/rpm/%s\ngpgcheck=0\nenabled=%s\n' lab Lab main 1 extra Extra extra 0 >lab.repo
