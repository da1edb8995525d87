"""Java, Maven and Gradle."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="no_java",
        about=About.MACHINE,
        phrases=(
            "unable to locate a java runtime",
            "java_home is not set and no 'java' command",
            "java_home is set to an invalid directory",
            "java_home environment variable is not defined correctly",
        ),
        cause="No Java runtime is selected here",
        remedy="Set `JAVA_HOME` to an installed JDK in the same command.",
        tags=("java", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="java_version",
        about=About.PROJECT,
        phrases=(
            "unsupportedclassversionerror",
            "unsupported class file major version",
            "invalid target release:",
            "invalid source release:",
            "error: release version * not supported",
            "android gradle plugin requires java",
            "cannot find a java installation on your machine",
        ),
        cause="The active JDK is not the version that this build needs",
        remedy="Set `JAVA_HOME` to the project's JDK in the same command.",
        tags=("java", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="maven_module",
        about=About.PROJECT,
        phrases=("could not find the selected project in the reactor",),
        cause="Maven has no module by the name given to `-pl`",
        remedy="Run from the root, and give the module's folder or `:artifactId`.",
        tags=("java", "maven"),
    ),
    ErrorClass(
        name="jvm_test_filter",
        about=About.PROJECT,
        phrases=(
            "no tests matching pattern '*' were executed",
            "no tests were executed!",
            "no tests found for given includes",
        ),
        cause="The test filter matched nothing in one of the modules that were built",
        remedy="Check the class name, and run only the module that holds it.",
        tags=("java", "tests"),
    ),
    ErrorClass(
        name="android_sdk",
        about=About.MACHINE,
        phrases=("sdk location not found",),
        cause="Gradle cannot find the Android SDK",
        remedy="Set `ANDROID_HOME` in the same command.",
        tags=("android", "environment"),
        any_program=True,
    ),
)
