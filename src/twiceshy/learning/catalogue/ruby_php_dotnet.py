"""Ruby, PHP and .NET."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="bundle_exec",
        about=About.PROJECT,
        phrases=("you have already activated * but your gemfile requires",),
        cause=Wording(
            "Ruby loaded another version of a gem than the Gemfile asks for",
            "Ruby 加载的 gem 版本与 Gemfile 要求的不同",
        ),
        remedy=Wording("Run the command with `bundle exec`.", "用 `bundle exec` 运行命令。"),
        tags=("ruby", "dependencies"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="gems_not_installed",
        about=About.PROJECT,
        phrases=(
            "bundler::gemnotfound",
            "could not find * in locally installed gems",
        ),
        cause=Wording(
            "The Gemfile's gems are not installed for this Ruby",
            "这个 Ruby 还没安装 Gemfile 里的 gem",
        ),
        remedy=Wording(
            "Check that the project's Ruby is active, then run `bundle install`.",
            "确认当前用的是项目的 Ruby，再运行 `bundle install`。",
        ),
        tags=("ruby", "dependencies"),
        any_program=True,
    ),
    ErrorClass(
        name="ruby_version",
        about=About.PROJECT,
        phrases=(
            "your ruby version is * but your gemfile specified",
            "could not find 'bundler' (*) required by your",
        ),
        cause=Wording(
            "The active Ruby or Bundler is not the version that this project needs",
            "当前的 Ruby 或 Bundler 不是项目要求的版本",
        ),
        remedy=Wording(
            "Switch to the one in `.ruby-version`, in the same command.",
            "在同一条命令里切换到 `.ruby-version` 指定的版本。",
        ),
        tags=("ruby", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="composer_not_installed",
        about=About.PROJECT,
        phrases=("failed opening required '*vendor/autoload.php'",),
        cause=Wording("Composer's `vendor` folder is not there", "Composer 的 `vendor` 目录不存在"),
        remedy=Wording(
            "Run `composer install` in the project first.", "先在项目里运行 `composer install`。"
        ),
        tags=("php", "dependencies"),
        any_program=True,
    ),
    ErrorClass(
        name="php_memory",
        about=About.PROJECT,
        phrases=("allowed memory size of * bytes exhausted",),
        cause=Wording("PHP reached its memory limit", "PHP 达到了内存上限"),
        remedy=Wording(
            "Raise it for this run with `php -d memory_limit=2G`.",
            "用 `php -d memory_limit=2G` 为这次运行提高上限。",
        ),
        tags=("php", "memory"),
        any_program=True,
    ),
    ErrorClass(
        name="dotnet_which_project",
        about=About.PROJECT,
        phrases=("msb1011: specify which project or solution file",),
        cause=Wording(
            "This folder holds more than one project or solution",
            "这个目录里有不止一个项目或解决方案",
        ),
        remedy=Wording("Name the one to use.", "指明要用哪一个。"),
        tags=("dotnet",),
        certain=True,
    ),
    ErrorClass(
        name="dotnet_not_restored",
        about=About.PROJECT,
        phrases=("error netsdk1004",),
        cause=Wording("The project's packages have not been restored", "项目的包还没有还原"),
        remedy=Wording(
            "Run `dotnet restore`, or leave `--no-restore` out.",
            "运行 `dotnet restore`，或去掉 `--no-restore`。",
        ),
        tags=("dotnet", "dependencies"),
    ),
    ErrorClass(
        name="dotnet_version",
        about=About.PROJECT,
        phrases=(
            "error netsdk1045",
            "a compatible .net sdk was not found",
            "you must install or update .net to run this application",
        ),
        cause=Wording(
            "The .NET version that this project needs was not found", "找不到项目所需的 .NET 版本"
        ),
        remedy=Wording(
            "Compare `dotnet --info` with `global.json` and the target framework.",
            "把 `dotnet --info` 与 `global.json` 和目标框架对照一下。",
        ),
        tags=("dotnet", "version"),
        any_program=True,
    ),
)
