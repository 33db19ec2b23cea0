#!/usr/bin/env python3
"""Compares `loader-leak` with embedded Tomcat and the collector, on the applications of apps.txt.

    compare.py CLINIT FOLDER

FOLDER gets a Maven workspace. An application leaks if its loader survives full collections, or if Tomcat has to
remove its JDBC driver for it. Needs Maven.
"""
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SERVER = ["org.apache.tomcat.embed:tomcat-embed-core:10.1.30", "org.apache.tomcat:tomcat-annotations-api:10.1.30"]
DRIVER = "com.h2database:h2:2.2.224"
PACKAGES = """jakarta.servlet jakarta.servlet.annotation jakarta.servlet.http java.io java.lang.management java.lang.ref
java.util java.util.concurrent java.util.concurrent.locks java.util.logging""".split()
CLASSES = """java.net.Authenticator java.security.Provider java.security.Security java.sql.Driver java.sql.DriverManager
javax.management.ObjectName""".split()
FRAME = """
class Hooks {
    void start() throws Exception {}
    void stop() throws Exception {}
    void get() {}
}

@WebListener
public class App extends Hooks implements ServletContextListener {
    static App app;
    ServletContext context;

    static class Own {}

    @WebServlet("/*")
    public static class Page extends HttpServlet {
        protected void doGet(HttpServletRequest request, HttpServletResponse response) { app.get(); }
    }

    public void contextInitialized(ServletContextEvent event) {
        app = this;
        context = event.getServletContext();
        try { start(); } catch (Exception failure) { throw new IllegalStateException(failure); }
    }

    public void contextDestroyed(ServletContextEvent event) {
        try { stop(); } catch (Exception failure) { throw new IllegalStateException(failure); }
    }

"""
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def jar(coordinates):
    group, artifact, version = coordinates.split(":")
    path = Path.home() / ".m2/repository" / group.replace(".", "/") / artifact / version / f"{artifact}-{version}.jar"
    if not path.exists():
        subprocess.run(["mvn", "-q", "dependency:get", f"-Dartifact={coordinates}"], check=True)
    return path


def pom(name, packaging, body):
    return f"""<project><modelVersion>4.0.0</modelVersion><groupId>leaks</groupId><artifactId>{name}</artifactId>
<version>1</version><packaging>{packaging}</packaging>{body}</project>"""


def dependency(coordinates, scope):
    group, artifact, version = coordinates.split(":")
    return f"""<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>
<scope>{scope}</scope></dependency>"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def lay_out(workspace, apps):
    imports = "".join(f"import {name};\n" for name in [f"{package}.*" for package in PACKAGES] + CLASSES)
    write(workspace / "pom.xml", pom("all", "pom", f"<modules>{''.join(f'<module>{it}</module>' for it in apps)}</modules>"))
    for name, code in apps.items():
        needs = dependency(SERVER[0], "provided") + (dependency(DRIVER, "runtime") if "org.h2" in code else "")
        write(workspace / name / "pom.xml", pom(name, "war", f"<dependencies>{needs}</dependencies>"))
        write(workspace / name / f"src/main/java/{name}/App.java", f"package {name};\n{imports}{FRAME}{code}}}\n")


def on_tomcat(folder, workspace, apps):
    """For each application, whether Tomcat warns of it and whether its loader is kept."""
    server = ":".join(str(jar(it)) for it in SERVER)
    sources = [HERE / "Host.java", *workspace.glob("**/App.java")]
    subprocess.run(["javac", *(f"-J{it}" for it in QUICK), "-cp", server, "-d", folder / "classes", *sources], check=True)
    for name, code in apps.items():
        web_inf = folder / "sites" / name / "WEB-INF"
        (web_inf / "classes").mkdir(parents=True)
        (web_inf / "lib").mkdir()
        shutil.move(folder / "classes" / name, web_inf / "classes" / name)
        if "org.h2" in code:
            shutil.copy(jar(DRIVER), web_inf / "lib")
    options = [*QUICK, "-XX:SoftRefLRUPolicyMSPerMB=0", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
    command = ["java", *options, "-cp", f"classes:{server}", "Host", *(f"sites/{name}" for name in apps)]
    with open(folder / "tomcat.log", "w") as log:
        output = subprocess.run(command, cwd=folder, check=True, text=True, stdout=subprocess.PIPE, stderr=log).stdout
    return {name: (warned == "true", kept == "true") for name, warned, kept in map(str.split, output.splitlines())}


def main(clinit, folder):
    parts = re.split(r"^-- (\w+) --\n", (HERE / "apps.txt").read_text(), flags=re.M)
    apps = dict(zip(parts[1::2], parts[2::2]))
    folder.mkdir(parents=True)
    workspace = folder / "workspace"
    lay_out(workspace, apps)
    real = on_tomcat(folder, workspace, apps)
    report = subprocess.run([clinit, "check", "--format", "json", "."], cwd=workspace, text=True, stdout=subprocess.PIPE)
    findings = [it for it in json.loads(report.stdout)["findings"] if it["severity"] != "hint"]
    reported = {it["path"].split("/")[0] for it in findings if it["rule"] == "loader-leak"}
    leaking = {name for name, (warned, kept) in real.items() if kept or warned and "org.h2" in apps[name]}
    for name, (warned, kept) in real.items():
        mark = "" if (name in reported) == (name in leaking) else "  DIFFERS"
        print(f"{name:32} clinit={name in reported!s:6} kept={kept!s:6} Tomcat warns={warned}{mark}")
    print(f"{len(apps) - len(reported ^ leaking)} of {len(apps)} agree; {len(leaking)} leak")
    return 1 if reported != leaking else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()))
