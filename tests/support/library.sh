# Sourced by the scripts that run clinit on published libraries. Needs Maven, unzip and the network.

# Sets CLINIT_BINARY to a release build of this checkout, unless it is set already.
choose_clinit() {
    [[ -z ${CLINIT_BINARY:-} ]] || return 0
    local repository
    repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
    cargo build --release --locked --manifest-path "$repository/Cargo.toml"
    CLINIT_BINARY=$repository/target/release/clinit
}

# library_workspace FOLDER GROUP:ARTIFACT:VERSION...
#
# Makes FOLDER a workspace with the artifacts' sources in `src`, unless it is one already. `lib` has their
# dependencies and their own jars, so that `prove` need not compile them.
library_workspace() (
    local folder=$1 coordinates group artifact version dependencies=''
    shift
    [[ ! -e $folder/clinit.toml ]] || return 0
    mkdir -p "$folder" && cd "$folder" || return
    for coordinates in "$@"; do
        IFS=: read -r group artifact version <<<"$coordinates"
        local names="<groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version>"
        dependencies+="<dependency>$names</dependency><dependency>$names<classifier>sources</classifier></dependency>"
    done
    cat >fetch.xml <<POM
<project><modelVersion>4.0.0</modelVersion><groupId>corpus</groupId><artifactId>corpus</artifactId><version>1</version>
<dependencies>$dependencies</dependencies></project>
POM
    mvn --quiet --batch-mode --file fetch.xml dependency:copy-dependencies -DoutputDirectory=lib || return
    for coordinates in "$@"; do
        IFS=: read -r group artifact version <<<"$coordinates"
        local sources=lib/$artifact-$version-sources.jar
        unzip -qo "$sources" -x 'META-INF/*' -d src && rm "$sources" || return
    done
    printf 'sources = ["src"]\nclasspath = ["lib/*"]\n' >clinit.toml
)
