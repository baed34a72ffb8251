# shellcheck shell=sh
# What the cases of community.general.zypper set their host up with, from the packages of rpm-repository.sh.

# start PACKAGE... leaves these packages installed, and the repository main with its cache built.
start() {
  rpm -qa | xargs -r rpm -e --nodeps --noscripts
  # zypper cannot read a database that is empty.
  for package in quill-doc-1.0 "$@"; do echo "/srv/rpm/main/$package-1.noarch.rpm"; done | xargs rpm -i --nodeps
  rm -rf /etc/zypp/repos.d /etc/zypp/zypp.conf /run/zypp.pid
  mkdir /etc/zypp/repos.d
  define main "${url:-dir:/srv/rpm/main}" "${autorefresh:-0}"
  rm -rf /var/cache/zypp
  [ "${uncached:-}" ] || zypper -q refresh
}

# define ALIAS URL AUTOREFRESH
define() { printf '%s\n' "[$1]" enabled=1 "autorefresh=$3" "baseurl=$2" gpgcheck=0 >"/etc/zypp/repos.d/$1.repo"; }

# start_outdated URL has the newest ink of main installed, and then moves the link at URL to a repository with a newer one.
start_outdated() {
  ln -s /srv/rpm/main repository
  url=$1 autorefresh=1 start ink-1.1
  ln -sfn /srv/rpm/extra repository
}

# own NAME LINE... adds a repository with one more package, whose spec file ends in these lines.
own() {
  name=$1
  shift
  if [ ! -d "/srv/rpm/$name" ]; then
    printf '%s\n' "Name: $name" 'Version: 1' 'Release: 1' "Summary: $name" 'License: MIT' "$@" '%files' >/srv/rpm/own.spec
    rpmbuild --quiet -bb --target noarch --define "_rpmdir /srv/rpm/$name" /srv/rpm/own.spec >/dev/null
    createrepo_c -q "/srv/rpm/$name"
  fi
  define "$name" "dir:/srv/rpm/$name" 0
}
