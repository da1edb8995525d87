"""Java, Maven and Gradle."""

from twiceshy.core.language import Wording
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
        cause=Wording("No Java runtime is selected here", "这里没有选定 Java 运行时"),
        remedy=Wording(
            "Set `JAVA_HOME` to an installed JDK in the same command.",
            "在同一条命令里把 `JAVA_HOME` 设为已安装的 JDK。",
        ),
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
        cause=Wording(
            "The active JDK is not the version that this build needs",
            "当前的 JDK 不是此构建所需的版本",
        ),
        remedy=Wording(
            "Set `JAVA_HOME` to the project's JDK in the same command.",
            "在同一条命令里把 `JAVA_HOME` 设为项目的 JDK。",
        ),
        tags=("java", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="maven_module",
        about=About.PROJECT,
        phrases=("could not find the selected project in the reactor",),
        cause=Wording(
            "Maven has no module by the name given to `-pl`", "Maven 找不到 `-pl` 指定的模块"
        ),
        remedy=Wording(
            "Run from the root, and give the module's folder or `:artifactId`.",
            "在根目录运行，并给出模块的目录或 `:artifactId`。",
        ),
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
        cause=Wording(
            "The test filter matched nothing in one of the modules that were built",
            "测试过滤条件在某个参与构建的模块里没有匹配项",
        ),
        remedy=Wording(
            "Check the class name, and run only the module that holds it.",
            "检查类名，并只运行它所在的模块。",
        ),
        tags=("java", "tests"),
    ),
    ErrorClass(
        name="android_sdk",
        about=About.MACHINE,
        phrases=("sdk location not found",),
        cause=Wording("Gradle cannot find the Android SDK", "Gradle 找不到 Android SDK"),
        remedy=Wording(
            "Set `ANDROID_HOME` in the same command.", "在同一条命令里设置 `ANDROID_HOME`。"
        ),
        tags=("android", "environment"),
        any_program=True,
    ),
)
