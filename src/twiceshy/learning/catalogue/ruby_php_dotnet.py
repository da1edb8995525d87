"""Ruby, PHP and .NET."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="bundle_exec",
        about=About.PROJECT,
        phrases=("you have already activated * but your gemfile requires",),
        cause="Ruby loaded another version of a gem than the Gemfile asks for",
        remedy="Run the command with `bundle exec`.",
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
        cause="The Gemfile's gems are not installed for this Ruby",
        remedy="Check that the project's Ruby is active, then run `bundle install`.",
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
        cause="The active Ruby or Bundler is not the version that this project needs",
        remedy="Switch to the one in `.ruby-version`, in the same command.",
        tags=("ruby", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="composer_not_installed",
        about=About.PROJECT,
        phrases=("failed opening required '*vendor/autoload.php'",),
        cause="Composer's `vendor` folder is not there",
        remedy="Run `composer install` in the project first.",
        tags=("php", "dependencies"),
        any_program=True,
    ),
    ErrorClass(
        name="php_memory",
        about=About.PROJECT,
        phrases=("allowed memory size of * bytes exhausted",),
        cause="PHP reached its memory limit",
        remedy="Raise it for this run with `php -d memory_limit=2G`.",
        tags=("php", "memory"),
        any_program=True,
    ),
    ErrorClass(
        name="dotnet_which_project",
        about=About.PROJECT,
        phrases=("msb1011: specify which project or solution file",),
        cause="This folder holds more than one project or solution",
        remedy="Name the one to use.",
        tags=("dotnet",),
        certain=True,
    ),
    ErrorClass(
        name="dotnet_not_restored",
        about=About.PROJECT,
        phrases=("error netsdk1004",),
        cause="The project's packages have not been restored",
        remedy="Run `dotnet restore`, or leave `--no-restore` out.",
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
        cause="The .NET version that this project needs was not found",
        remedy="Compare `dotnet --info` with `global.json` and the target framework.",
        tags=("dotnet", "version"),
        any_program=True,
    ),
)
